# yaml-language-server: $schema=../../../schema/device.schema.json
apiVersion: fenceline/v1
kind: Device
name: shop1-bmc
description: Powers off the shop's database host in dc1, once dc1 owns none of its plans.
driver: redfish
with: {url: "https://shop1-bmc.example.com", username: fence, password: {secret: shop1-bmc}}
---
# yaml-language-server: $schema=../../../schema/device.schema.json
apiVersion: fenceline/v1
kind: Device
name: shop2-bmc
description: Powers off the shop's database host in dc2, once dc2 owns none of its plans.
driver: redfish
with: {url: "https://shop2-bmc.example.com", username: fence, password: {secret: shop2-bmc}}
