- id: ralphkit-drift
  name: specs, plan and code agree
  description: Fails if a spec section has changed since it was planned, or a file that was built for one is gone.
  entry: ralphkit drift
  language: python
  always_run: true
  pass_filenames: false
