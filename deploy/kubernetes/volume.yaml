# Workspaces and agents' homes. A conversation can move only to a gateway that sees the same files.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: gateway-shared
spec:
  # Add a storageClassName if the default class cannot be mounted on several nodes.
  accessModes: [ReadWriteMany]
  resources:
    requests: { storage: 100Gi }
