apiVersion: apps/v1
kind: Deployment
metadata:
  name: gateway
spec:
  # The autoscaler sets the number of replicas.
  selector:
    matchLabels: { app: acp-elements-gateway }
  strategy:
    # A new gateway is ready to take conversations before an old one drains.
    rollingUpdate: { maxSurge: 25%, maxUnavailable: 0 }
  template:
    metadata:
      labels: { app: acp-elements-gateway }
    spec:
      # limits.drainMs, the pause in preStop, and time to end the agents.
      terminationGracePeriodSeconds: 600
      # Agents run in this pod, and have no business with the cluster's API.
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app: acp-elements-gateway }
      initContainers:
        - name: folders
          image: acp-elements
          command: [mkdir, -p, /shared/data, /shared/home, /shared/workspaces]
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: shared, mountPath: /shared }
      containers:
        - name: gateway
          image: acp-elements
          args:
            - serve
            - --config=/etc/acp-elements/gateway.jsonc
            - --advertise=http://$(POD_IP):8787
          env:
            - name: POD_IP
              valueFrom:
                fieldRef: { fieldPath: status.podIP }
          envFrom:
            - configMapRef: { name: gateway-environment }
            - secretRef: { name: gateway-secrets }
          ports:
            - { name: http, containerPort: 8787 }
          startupProbe:
            httpGet: { path: /health, port: http }
            periodSeconds: 2
            failureThreshold: 60
          readinessProbe:
            httpGet: { path: /ready, port: http }
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 2
          # /health does not ask the database, so an outage of that restarts no gateway.
          livenessProbe:
            httpGet: { path: /health, port: http }
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            # Load balancers take a moment to learn that the pod is going.
            preStop:
              exec: { command: [sleep, '5'] }
          resources:
            requests: { cpu: '2', memory: 8Gi }
            limits: { memory: 8Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: config, mountPath: /etc/acp-elements, readOnly: true }
            - { name: shared, mountPath: /shared }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: config
          configMap: { name: gateway-config }
        - name: shared
          persistentVolumeClaim: { claimName: gateway-shared }
        - name: tmp
          emptyDir: { sizeLimit: 4Gi }
