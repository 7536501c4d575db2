# A Kubernetes control plane and Helm, for the tests of deploy/. Cached apart from the toolchain.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - etcd=3.4.16
  - kubernetes-helm=4.2.0
  - kubernetes-server=1.34.3
