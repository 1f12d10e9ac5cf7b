# The generator is pinned in package.json. Paths are from the repository's root.
version: v2
inputs:
  - directory: proto
  - directory: stubs/typescript/proto
plugins:
  - local: stubs/typescript/node_modules/.bin/protoc-gen-es
    out: typescript/src
    opt: [target=ts, import_extension=js]
