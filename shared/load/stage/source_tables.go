package stage

import (
	"fmt"
	"slices"

	"github.com/penstock/penstock/shared/value/record"
	"github.com/penstock/penstock/shared/warehouse"
)

// A routed table with a key takes the changes of one source table. Those of a namesake in another schema
// would overwrite the rows that have the same keys.

const separateSources = `give each schema an entry and files of its own, as in "{schema}.{route}"`

func (w *worker) takeRouted(it *item) error {
	if fault := w.checkSourceTable(it.Record); fault != nil {
		return w.refuse(it, fault)
	}
	return w.take(it)
}

// checkSourceTable rejects a change from another source than its table's. If that has none yet, it notes the change's.
func (w *worker) checkSourceTable(r *record.Record) *record.Fault {
	if r.Broken != nil || r.Filtered || r.Position == nil || len(r.Position.Table) == 0 || len(w.layout.key) == 0 {
		return nil
	}
	own, table := w.layout.found.Memory.SourceTable, r.Position.Table
	if own == "" {
		w.result.Routing.addSource(w.pass.routed.Table, table)
	} else if string(table) != own {
		return &record.Fault{Column: "source", Reason: fmt.Sprintf("the change is to %q, and would overwrite rows of %q: %s", table, own, separateSources)}
	}
	return nil
}

func (r *Routing) addSource(routed string, source []byte) {
	if r.Sources == nil {
		r.Sources = map[string][]string{}
	}
	if known := r.Sources[routed]; len(known) == 0 || len(known) == 1 && known[0] != string(source) {
		r.Sources[routed] = append(known, string(source))
	}
}

// describeSourceTable fails if a table's first changes are from several, as none has the better claim.
func (p *pass) describeSourceTable(target *Target) error {
	var tables []string
	for _, file := range p.results {
		if p.array == nil && file != nil && file.SetAside == "" {
			tables = append(tables, file.Routing.Sources[p.routed.Table]...)
		}
	}
	slices.Sort(tables)
	tables = slices.Compact(tables)
	if len(tables) > 1 {
		return warehouse.Misconfigured("the changes of %q and %q would overwrite each other in %s: %s", tables[0], tables[1], target.Found.Name, separateSources)
	}
	if len(tables) == 1 {
		target.Memory.SourceTable = tables[0]
	}
	return nil
}
