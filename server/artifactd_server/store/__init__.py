"""Finding packs: one by its name (`resolver`), or all of them (`catalog`).

A *store* is an --artifact-root. It has a *pack folder* for each kind of pack: `incident`, `repo` and
`change`.
"""
