name: image
on: push
permissions:
  contents: read
  packages: write
jobs:
  image:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          repository: ${{ github.repository_owner }}/deploy
          token: ${{ secrets.DEPLOY_READ_TOKEN }} # zizmor: ignore[secrets-outside-env] every branch needs it, and it only reads
          path: .deploy
          persist-credentials: false
      - id: meta
        uses: docker/metadata-action@dc802804100637a589fabce1cb79ff13a1411302 # v6.2.0
        with:
          images: ghcr.io/${{ github.repository }}
          # A git tag has no branch, so it gets the release's own tag.
          tags: |
            type=sha,prefix={{branch}}-,enable=${{ github.ref_type == 'branch' }}
            type=ref,event=tag
      # Fails, and so stops the push, if these tags would reach an Application that forbids their branch.
      - uses: OWNER/would-deploy@v0.1.0
        with:
          working-directory: .deploy
          push: ${{ steps.meta.outputs.tags }}
          post: false
      - name: Build and push
        env:
          TAGS: ${{ steps.meta.outputs.tags }}
          TOKEN: ${{ github.token }}
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          rm -rf .deploy
          mapfile -t tags <<<"$TAGS"
          docker buildx build --push "${tags[@]/#/--tag=}" .
