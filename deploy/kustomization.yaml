# kubectl apply -k deploy. It needs the Secret that docs/cluster.md describes.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: acp-elements

resources:
  - kubernetes/volume.yaml
  - kubernetes/deployment.yaml
  - kubernetes/service.yaml
  - kubernetes/disruption-budget.yaml
  - kubernetes/autoscaler.yaml

images:
  # Name the image that you built and pushed.
  - { name: acp-elements, newName: acp-elements, newTag: latest }

configMapGenerator:
  - { name: gateway-config, files: [gateway.jsonc] }
  - { name: gateway-environment, literals: [PUBLIC_HOST=agents.example.com] }

# With "sandbox" in gateway.jsonc:
# patches: [{ path: kubernetes/sandbox.patch.yaml }]
