# What bubblewrap needs of a pod. It adds no capability, and the pod is not privileged.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gateway
spec:
  template:
    spec:
      # Kubernetes allows an unmasked /proc only in a pod with a user namespace of its own.
      hostUsers: false
      containers:
        - name: gateway
          securityContext:
            # The kernel refuses to mount a new /proc while parts of the old one are hidden.
            procMount: Unmasked
            # The runtimes' default profiles forbid user namespaces and mounts.
            seccompProfile: { type: Unconfined }
            appArmorProfile: { type: Unconfined }
