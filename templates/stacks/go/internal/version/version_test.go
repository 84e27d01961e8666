package version

import (
	"regexp"
	"testing"
)

// Go resolves a module only by tags of this form.
func TestCurrentIsSemantic(t *testing.T) {
	if !regexp.MustCompile(`^\d+\.\d+\.\d+`).MatchString(Current) {
		t.Fatalf("%q is not MAJOR.MINOR.PATCH", Current)
	}
}
