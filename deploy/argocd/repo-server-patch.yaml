# A strategic merge patch for an Argo CD that is installed from its manifests.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: argocd-repo-server
spec:
  template:
    spec:
      containers:
        - name: karplint
          image: example.com/karplint:1.1.0 # your build of the Dockerfile beside this file
          command: [/var/run/argocd/argocd-cmp-server]
          securityContext:
            runAsNonRoot: true
            runAsUser: 999
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: var-files, mountPath: /var/run/argocd}
            - {name: plugins, mountPath: /home/argocd/cmp-server/plugins}
            # Not the repo server's /tmp, which holds other repositories.
            - {name: karplint-tmp, mountPath: /tmp}
      volumes:
        - {name: karplint-tmp, emptyDir: {}}
