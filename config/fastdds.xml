<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS set up for images. The node loads this unless the environment names another profile.
     A best-effort camera needs it too: export FASTRTPS_DEFAULT_PROFILES_FILE=<this file> -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>roomy_shared_memory</transport_id>
      <type>SHM</type>
      <!-- The default, 0.5 MB, is less than one 640x480 frame. -->
      <segment_size>33554432</segment_size>
    </transport_descriptor>
    <transport_descriptor>
      <transport_id>non_blocking_udp</transport_id>
      <type>UDPv4</type>
      <!-- A viewer on a slow link loses frames instead of stalling the publisher. -->
      <non_blocking_send>true</non_blocking_send>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="images" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>roomy_shared_memory</transport_id>
        <transport_id>non_blocking_udp</transport_id>
      </userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
    </rtps>
  </participant>
</profiles>
