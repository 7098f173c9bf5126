<?xml version="1.0"?>
<!-- Addresses and folders are added when a cluster is set up. -->
<configuration>
  <!-- The daemons start together, so they retry each other soon. -->
  <property>
    <name>ipc.client.connect.retry.interval</name>
    <value>250</value>
  </property>
  <property>
    <name>ipc.client.connect.max.retries</name>
    <value>40</value>
  </property>
</configuration>
