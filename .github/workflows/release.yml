name: Release
on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]
permissions: {}
jobs:
  version:
    runs-on: ubuntu-24.04
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: The tag is the crate's version
        run: |
          source .github/action/identity.sh
          test "$GITHUB_REF_NAME" = "v$(version_of .)"

  linux:
    needs: version
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    permissions:
      contents: read
      packages: write # pushes this architecture's image
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      # The binary comes out of the image, whose older glibc lets it run on more systems than the runner's would.
      - name: Build the image and pack its binary
        run: |
          docker build --build-arg "WOULD_DEPLOY_REPOSITORY=$GITHUB_REPOSITORY" --tag would-deploy --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" .
          docker run --rm --volume "$PWD/examples/incident:/work:ro" would-deploy check --snapshot snapshot.json --fail-on never
          docker cp "$(docker create would-deploy):/usr/local/bin/would-deploy" .
          bash .github/action/package.sh would-deploy dist
      - name: Push the image
        run: |
          image="ghcr.io/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v}-${RUNNER_ARCH,,}"
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          docker tag would-deploy "$image"
          docker push "$image"
        env:
          TOKEN: ${{ github.token }}
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: ${{ matrix.runner }}
          path: dist

  macos:
    needs: version
    runs-on: macos-15
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: Build and pack both architectures
        run: |
          for architecture in aarch64 x86_64; do
            target=$architecture-apple-darwin
            rustup target add "$target"
            WOULD_DEPLOY_REPOSITORY=$GITHUB_REPOSITORY cargo build --release --locked --target "$target"
            bash .github/action/package.sh "target/$target/release/would-deploy" dist "darwin-${architecture/aarch64/arm64}"
          done
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: macos
          path: dist

  publish:
    needs: [linux, macos]
    runs-on: ubuntu-24.04
    permissions:
      contents: write # creates the release
      packages: write # joins the architectures under one tag
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          path: dist
      - name: Publish the image and the binaries
        run: |
          image="ghcr.io/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v}"
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          docker buildx imagetools create --tag "$image" "$image-x64" "$image-arm64"
          cat dist/*/SHA256SUMS >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes \
            dist/*/*.tar.gz dist/macos/SOURCE dist/macos/*.yml SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
