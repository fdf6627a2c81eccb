apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: karplint
spec:
  # Without `version`, Applications name it karplint. Without `discover`, it runs only where it is named.
  generate:
    command: [karplint, argocd, generate]
  parameters:
    static:
      - name: mode
        title: Mode
        tooltip: enforce blocks the sync on findings; audit reports them and passes.
        string: enforce
      - name: fail-on
        title: Block on
        tooltip: The least severity that blocks (error, warning or info).
        string: error
      - name: allow-empty
        title: Allow an empty result
        tooltip: An empty result prunes the whole application.
        itemType: boolean
        string: "false"
      - name: karpenter-version
        title: Karpenter release
        tooltip: The release in the destination, if this source does not install it.
      - name: value-files
        title: Helm value files
        collectionType: array
      - name: values
        title: Helm values, as YAML
      - name: set
        title: Helm parameters
        collectionType: map
      - name: release-name
        title: Helm release name
        tooltip: By default, the Application's name.
      - name: namespace
        title: Helm namespace
        tooltip: By default, the destination's.
      - name: skip-crds
        title: Leave out the chart's crds/ folder
        itemType: boolean
        string: "false"
      - name: recurse
        title: Read subfolders
        itemType: boolean
        string: "false"
      - name: include
        title: Files to read, as a glob
      - name: exclude
        title: Files to leave out, as a glob
