// Package version names this release.
package version

// Current follows semantic versioning.
const Current = "0.1.0"
