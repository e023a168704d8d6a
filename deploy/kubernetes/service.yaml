# Point your Ingress or Gateway API route here. It needs WebSockets, and no session affinity.
apiVersion: v1
kind: Service
metadata:
  name: gateway
spec:
  selector: { app: acp-elements-gateway }
  ports:
    - { name: http, port: 80, targetPort: http }
