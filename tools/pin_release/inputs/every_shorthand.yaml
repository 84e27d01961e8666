agent: command
command: true
model: 4.1
effort:
setup: "true"
copy: .env
fix: "true"
gates: echo one gate
protect: vendor/
allow: lib/
tests: tests/
drift: {audit: 5}
limits:
sandbox: none
hooks: {item_landed: "true"}
