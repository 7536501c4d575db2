apiVersion: v2
name: firn
description: A SQL warehouse whose virtual warehouses are StatefulSets.
type: application
version: 0.1.0
appVersion: 0.1.0
