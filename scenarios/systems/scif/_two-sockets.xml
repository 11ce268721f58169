<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<!-- Two cards on one socket and a third on the other. What QPI gives to such traffic is assumed. -->
<platform version="4.1">
  <zone id="machine" routing="Floyd">
    <host id="source" speed="1Gf"/>
    <host id="near" speed="1Gf"/>
    <host id="far" speed="1Gf"/>
    <router id="socket0"/>
    <router id="socket1"/>
    <link id="pcie-source" bandwidth="8GBps" latency="100ns"/>
    <link id="pcie-near" bandwidth="8GBps" latency="100ns"/>
    <link id="pcie-far" bandwidth="8GBps" latency="100ns"/>
    <link id="qpi" bandwidth="1GBps" latency="300ns"/>
    <route src="source" dst="socket0"><link_ctn id="pcie-source"/></route>
    <route src="near" dst="socket0"><link_ctn id="pcie-near"/></route>
    <route src="far" dst="socket1"><link_ctn id="pcie-far"/></route>
    <route src="socket0" dst="socket1"><link_ctn id="qpi"/></route>
  </zone>
</platform>
