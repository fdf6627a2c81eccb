# Builds the wheel, the source archive and the plugin's image from a tag, and drafts a release with them.
name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Build the wheel and the source archive
        run: tools/build-release "$GITHUB_REF_NAME"
      - name: Build the plugin's image
        env:
          ARGOCD_IMAGE: ${{ vars.ARGOCD_IMAGE }}
        run: |
          : "${ARGOCD_IMAGE:?set this variable of the repository to the image of Argo CD that has helm and kustomize}"
          image=karplint:${GITHUB_REF_NAME#v}
          docker build --file deploy/argocd/Dockerfile --build-arg ARGOCD_IMAGE --tag "$image" .
          docker run --rm --read-only --network=none --entrypoint karplint "$image" --version
          docker save --output "dist/karplint-${GITHUB_REF_NAME#v}-image.tar" "$image"
      - name: Write the checksums
        working-directory: dist
        run: sha256sum karplint-* requirements.txt > SHA256SUMS
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist
  # Only this job may write, and it runs nothing of the repository or its dependencies.
  draft:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --draft --verify-tag --generate-notes
