apiVersion: fenceline/v1
kind: AvailabilityPlan
name: archive
description: A host on two power strips, and a virtual machine, each switched by a ClusterLabs agent.
initial_owner: dc1

sites:
  dc1:
    targets:
      - {name: app, driver: exec, with: {command: fence-app, args: [archive]}}
      # Both supplies are at level 3, so the host counts as off only when both are.
      - name: supply-a
        driver: fence-agent
        with:
          agent: fence_apc_snmp
          options: {ip: 192.0.2.201, plug: 4, community: {secret: dc1-pdu}}
      - name: supply-b
        driver: fence-agent
        with:
          agent: fence_apc_snmp
          options: {ip: 192.0.2.202, plug: 4, community: {secret: dc1-pdu}}
  dc2:
    targets:
      - {name: app, driver: exec, with: {command: fence-app, args: [archive]}}
      - name: vm
        driver: fence-agent
        timeout_seconds: 60
        with:
          agent: fence_vmware_rest
          # True only of a machine that neither autostart nor vSphere HA would start again.
          durable: true
          options:
            ip: vcenter.example.com
            ssl: true
            username: fence@vsphere.local
            password: {secret: dc2-vcenter}
            plug: archive-2
