// Small and large collectives, each checked on every rank. The status is 9 if any data is wrong.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static int rank, ranks;

static void expect(int found, int wanted, const char* what) {
  if (found == wanted) return;
  fprintf(stderr, "wrong data on rank %d: %s gives %d, not %d\n", rank, what, found, wanted);
  exit(9);
}

static void check_collectives(int count) {
  int* own = calloc((size_t)count * ranks, sizeof *own);
  int* got = calloc((size_t)count * ranks, sizeof *got);
  for (int i = 0; i < count * ranks; ++i) own[i] = rank + i;

  MPI_Allreduce(own, got, count, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  for (int i = 0; i < count; ++i) expect(got[i], ranks * (ranks - 1) / 2 + ranks * i, "MPI_Allreduce");
  MPI_Alltoall(own, count, MPI_INT, got, count, MPI_INT, MPI_COMM_WORLD);
  for (int i = 0; i < count * ranks; ++i)
    expect(got[i], i / count + rank * count + i % count, "MPI_Alltoall");
  MPI_Bcast(own, count, MPI_INT, ranks - 1, MPI_COMM_WORLD);
  for (int i = 0; i < count; ++i) expect(own[i], ranks - 1 + i, "MPI_Bcast");
  free(own);
  free(got);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  for (int count = 4; count <= 16384; count *= 16) check_collectives(count);
  MPI_Finalize();
  return 0;
}
