<?xml version="1.0"?>
<!-- Each worker has room for an ApplicationMaster and four tasks. -->
<configuration>
  <!-- The cores set that number, so that it is the same for a bridge job, whose containers are larger. -->
  <property>
    <name>yarn.nodemanager.resource.cpu-vcores</name>
    <value>5</value>
  </property>
  <property>
    <name>yarn.nodemanager.resource.memory-mb</name>
    <value>7680</value>
  </property>
  <!-- Containers are rounded up to a multiple of this. The default would double one that asks for a little more. -->
  <property>
    <name>yarn.scheduler.minimum-allocation-mb</name>
    <value>128</value>
  </property>
  <!-- Otherwise Hadoop 3 leaves the limit on physical memory to cgroups, which need root, and checks nothing. -->
  <property>
    <name>yarn.nodemanager.resource.memory.enforced</name>
    <value>false</value>
  </property>
  <property>
    <name>yarn.nodemanager.aux-services</name>
    <value>mapreduce_shuffle</value>
  </property>
  <!-- The JVM and Node both reserve far more address space than they use. -->
  <property>
    <name>yarn.nodemanager.vmem-check-enabled</name>
    <value>false</value>
  </property>
  <!-- A desktop disk is often over 90% full, which would mark the worker unhealthy. -->
  <property>
    <name>yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage</name>
    <value>99</value>
  </property>
  <property>
    <name>yarn.resourcemanager.connect.retry-interval.ms</name>
    <value>500</value>
  </property>
  <!-- A container is placed at a heartbeat, and a few workers can afford five a second. -->
  <property>
    <name>yarn.resourcemanager.nodemanagers.heartbeat-interval-ms</name>
    <value>200</value>
  </property>
</configuration>
