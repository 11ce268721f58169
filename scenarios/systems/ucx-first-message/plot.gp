# run warmups: first-message.yaml --sweep warmups=0,1,2,3
# run eager: prepared.yaml --set rendezvous=false --sweep size=256..64KiB
# run rendezvous: prepared.yaml --sweep size=256..64KiB
$reported << END
0,482.559
1,10.014
2,4.530
3,4.053
END
set multiplot layout 1,2
set logscale y
set ylabel "Latency (us)"

set title "16 KiB after a few warm-ups"
set xlabel "Warm-up messages"
set xtics 1
plot [-0.3:3.3] [1:1000] "warmups.csv" using "warmups":(column("latency_ns") / 1000) with linespoints title "fitted", \
  $reported with points pointtype 6 pointsize 1.4 title "reported"

set title "Once all is warm (predicted)"
set xlabel "Message size (KiB)"
set logscale x 2
set xtics 4
set ytics (1, 2, 5, 10, 20)
set key left
plot [] [1:20] for [name in "eager rendezvous"] name.".csv" using (column("size") / 1024):(column("latency_ns") / 1000) \
  with linespoints title name
