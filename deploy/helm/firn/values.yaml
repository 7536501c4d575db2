# Built from deploy/Dockerfile, and pushed where the cluster can pull it.
image: ""
imagePullSecrets: []

# s3://BUCKET/PREFIX
storage: ""
s3:
  # For a store other than Amazon's.
  endpoint: ""
  region: ""
  # Whether clients cannot reach the store, so that the servers must hand out results.
  private: false

# A Secret that has FIRN_ADMIN_PASSWORD, FIRN_CLUSTER_SECRET, FIRN_METASTORE, AWS_ACCESS_KEY_ID and
# AWS_SECRET_ACCESS_KEY. Workers are given neither the password nor the metastore.
secretName: ""

# A kubernetes.io/tls Secret with ca.crt, for HTTPS and for the traffic of workers. Its certificate must name
# RELEASE-firn, besides what clients connect to.
tlsSecretName: ""

server:
  replicas: 1
  port: 8085
  serviceType: ClusterIP
  resources:
    requests: {cpu: 500m, memory: 2Gi}
    limits: {memory: 2Gi}

# Every worker of every warehouse. A worker takes its threads and memory from its limits.
worker:
  port: 8086
  resources:
    requests: {cpu: 2, memory: 8Gi}
    limits: {cpu: 2, memory: 8Gi}
  nodeSelector: {}
  tolerations: []
