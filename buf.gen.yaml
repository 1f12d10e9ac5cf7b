# The generators are pinned in tools/go.mod and stubs/typescript/package.json.
version: v2
plugins:
  - local: protoc-gen-go
    out: go
    opt: paths=source_relative
  - local: protoc-gen-go-grpc
    out: go
    opt: paths=source_relative
  - local: stubs/typescript/node_modules/.bin/protoc-gen-es
    out: typescript/src
    opt: [target=ts, import_extension=js]
