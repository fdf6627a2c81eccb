id: input/unreadable
severity: error
summary: A file cannot be opened, or is past a limit.
why: >-
  karplint reads regular files of up to 128 MiB, nested up to 200 levels deep, whose aliases expand to at most a
  million values. It refuses others rather than pass them unread.
fix: make the file readable and smaller, or list it under excludes in .karplint.yaml
always-selected: true
# Raised while the input is read, so it has neither a check nor a condition.
examples:
  bad: |
    a: &a [x, x, x, x, x, x, x, x, x, x]
    b: &b [*a, *a, *a, *a, *a, *a, *a, *a, *a, *a]
    c: &c [*b, *b, *b, *b, *b, *b, *b, *b, *b, *b]
    d: &d [*c, *c, *c, *c, *c, *c, *c, *c, *c, *c]
    e: &e [*d, *d, *d, *d, *d, *d, *d, *d, *d, *d]
    f: &f [*e, *e, *e, *e, *e, *e, *e, *e, *e, *e]
    g: &g [*f, *f, *f, *f, *f, *f, *f, *f, *f, *f]
  good: |
    a: &a [x, x]
    b: [*a, *a]
