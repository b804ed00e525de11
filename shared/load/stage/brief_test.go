package stage

import (
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// What a worker gathered and didn't report would be missing from the batch, and nothing would show it.
func TestEachFieldOfAPassIsReportedOrKnownToStay(t *testing.T) {
	for _, c := range []struct {
		own, reported reflect.Type
		stays         string
	}{
		{reflect.TypeFor[pass](), reflect.TypeFor[PassReport](), "reader number children array guessed results mu runs keys"},
		{reflect.TypeFor[tally](), reflect.TypeFor[Tally](), ""},
	} {
		known := strings.Fields(c.stays)
		for field := range c.reported.Fields() {
			known = append(known, strings.ToLower(field.Name))
		}
		for field := range c.own.Fields() {
			require.Contains(t, known, strings.ToLower(field.Name), "add it to %s, or else to this test's list", c.reported.Name())
		}
	}
}
