# Values for the argo-cd Helm chart.
repoServer:
  extraContainers:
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
