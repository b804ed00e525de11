package load

import (
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// A worker that lacked a field would read its file otherwise than one loader does, and nothing would show it.
func TestEachFieldOfAFileIsSharedOrKnownToStay(t *testing.T) {
	// The loader uses these only before or after the reading, or only for a batch that can't fan out.
	stays := strings.Fields(`content files lakes meter url ahead reading movedTo disk from to pinned input again skip forced precedent past
		copies rotatedFrom repeat twin reloaded abandons turn cutter slice onlyCounted notData unfit counted earlierRejects undone`)
	known := map[string]bool{}
	for _, name := range stays {
		known[strings.ToLower(name)] = true
	}
	for _, shared := range []reflect.Type{reflect.TypeFor[sharedFile](), reflect.TypeFor[fileReading]()} {
		for field := range shared.Fields() {
			known[strings.ToLower(field.Name)] = true
		}
	}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[file]()) {
		require.True(t, known[strings.ToLower(field.Name)], "add %s to sharedFile or fileReading, or else to this test's list", field.Name)
	}
}
