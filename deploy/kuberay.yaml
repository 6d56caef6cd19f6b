# For KubeRay 1.6 or later, with the image of the Dockerfile beside this. The token is in the Secret `spark-core`.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: spark-core
spec:
  rayVersion: "2.61.0"
  authOptions:
    mode: token
  enableInTreeAutoscaling: true
  headGroupSpec:
    rayStartParams:
      num-cpus: "0" # drivers, and no executors
      disable-usage-stats: "true"
    template:
      spec:
        containers:
          - name: head
            image: spark-core:0.1.0
            resources:
              requests: { cpu: "2", memory: 8Gi }
              limits: { cpu: "2", memory: 8Gi }
  workerGroupSpecs:
    - groupName: executors
      replicas: 2
      minReplicas: 1 # executors take their size from a node that is there
      maxReplicas: 20
      rayStartParams: {}
      template:
        spec:
          containers:
            - name: executor
              image: spark-core:0.1.0
              env:
                - { name: SPARK_LOCAL_DIRS, value: /scratch }
              resources:
                requests: { cpu: "4", memory: 16Gi }
                limits: { cpu: "4", memory: 16Gi }
              volumeMounts:
                - { name: scratch, mountPath: /scratch }
          volumes:
            - name: scratch
              emptyDir: {}
