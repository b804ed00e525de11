package operate

import (
	"context"
	"time"

	"github.com/penstock/penstock/shared/operate/status"
)

// strayTime keeps `status` quick. `verify` looks at all of the source.
const strayTime = 2 * time.Second

// Strays finds files that no table takes. If time runs out, it says how many it has looked at.
// It says nothing of a source that it can't list.
func (o *Operator) Strays(ctx context.Context) (strays status.Files, stoppedAfter int) {
	if o.Config.Source == "" || len(o.Config.Rules) == len(o.recalled) || o.configFlags.Source != "" && o.configFlags.Source != o.Config.Source {
		return strays, 0
	}
	ctx, cancel := context.WithTimeout(ctx, strayTime)
	defer cancel()
	isStray, seen := o.Pipeline.Router.Strays(), 0
	for file, err := range o.Pipeline.Files.List(ctx, o.Config.Source) {
		if ctx.Err() != nil {
			return strays, seen
		}
		seen++
		if err == nil && isStray(file) {
			strays.Add(o.ShortName(file.URL))
		}
	}
	return strays, 0
}
