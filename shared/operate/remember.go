package operate

import (
	"cmp"
	"context"
	"errors"
	"reflect"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/operate/home"
	"github.com/penstock/penstock/shared/source"
	"github.com/penstock/penstock/shared/state"
	"github.com/penstock/penstock/shared/state/store"
)

const settingsFormat = 1

// Settings are what the command line said of the last load, so that a replay needn't say it again.
type Settings struct {
	Format int `json:"format"`
	// Table is one that no config has. Nil stands for all of the config's.
	Table *config.Table `json:"table,omitempty"`
	// Source is the folder or prefix that was loaded whole, and Watched says that `penstock run` did so.
	Source  string `json:"source,omitempty"`
	Watched bool   `json:"watched,omitempty"`
	// Warehouse is a URL without its password, and empty for the config's or the embedded one.
	Warehouse string `json:"warehouse,omitempty"`
	CopyRole  string `json:"copy_role,omitempty"`
}

// RememberLoad keeps a source only if it is one folder or prefix, so that a replay finds no file that the load didn't.
func (r Request) RememberLoad(ctx context.Context, sources []string, jobs []*Job) error {
	if len(jobs) == 0 {
		return nil
	}
	var s Settings
	if r.flagsOnly() {
		s.Table = &jobs[0].Table
	}
	if len(sources) == 1 && s.Table != nil && s.Table.Mode != config.Replace {
		from, _ := source.Absolute(sources[0]) // Jobs has seen its error
		first, err := jobs[0].First(1)
		if err != nil {
			return err
		}
		if from != first[0].URL {
			s.Source = from
		}
	}
	return r.remember(ctx, s)
}

// remember stores what only the command line has said, unless it is stored already.
func (r Request) remember(ctx context.Context, s Settings) error {
	stored, err := store.Open(r.Config.State, r.Cloud)
	if err != nil {
		return Usage("--state: %v", err)
	}
	key := state.ConfigSettings
	if s.Table != nil {
		key = state.Key(state.TableSettings, s.Table.Name.String())
		s.Table = new(*s.Table)
		s.Table.Files, s.Table.Interval = []string{"**", notTheConfig}, 0
	}
	last, err := readSettings(ctx, stored, key)
	if err != nil {
		return err
	}
	s.Format, s.Warehouse, s.CopyRole = settingsFormat, home.WithoutPassword(r.Warehouse), r.CopyRole
	if last.Watched && !s.Watched && last.Warehouse == s.Warehouse { // a load by hand, beside the pipeline
		s.Source, s.Watched = last.Source, true
	}
	if reflect.DeepEqual(s, last) {
		return nil
	}
	_, err = store.PutJSON(ctx, stored, key, s, store.Condition{})
	return err
}

// readSettings gives empty settings for any that are missing or can't be understood.
func readSettings(ctx context.Context, stored store.Store, key string) (Settings, error) {
	var s Settings
	_, err := store.GetJSON(ctx, stored, key, &s)
	if errors.Is(err, store.ErrNotFound) || errors.Is(err, store.ErrCorrupt) || err == nil && s.Format != settingsFormat {
		return Settings{Format: settingsFormat}, nil
	}
	return s, err
}

// Recall adds to the config the remembered tables that it lacks, and the source if it has none.
func (o *Operator) Recall(ctx context.Context) (err error) {
	if o.configFlags, err = readSettings(ctx, o.Pipeline.State, state.ConfigSettings); err != nil {
		return err
	}
	o.configFlags.Warehouse = cmp.Or(o.configFlags.Warehouse, o.Home.Warehouse)
	hasRules := len(o.Config.Rules) > 0
	if hasRules {
		o.Config.Source = cmp.Or(o.Config.Source, o.configFlags.Source)
	}
	o.recalled = map[string]Settings{}
	for object, err := range o.Pipeline.State.List(ctx, state.TableSettings, "") {
		var s Settings
		if err == nil {
			s, err = readSettings(ctx, o.Pipeline.State, object.Key)
		}
		if err != nil {
			return err
		}
		if s.Table == nil {
			continue
		}
		name, rule := s.Table.Name.String(), *s.Table
		if _, configured := o.Config.Table(name); configured {
			continue
		}
		if s.Watched && !hasRules {
			o.Config.Source = cmp.Or(o.Config.Source, s.Source)
		}
		if !s.Watched || s.Source != o.Config.Source {
			rule.Files = nil
		}
		o.Config.Rules, o.recalled[name] = append(o.Config.Rules, rule), s
	}
	return nil
}

// lastLoad is where flags last sent a table. For a table of the config, the config's own warehouse comes first.
func (o *Operator) lastLoad(table string) Settings {
	if s, ok := o.recalled[table]; ok || o.Config.Warehouse.URL != "" {
		return s
	}
	return o.configFlags
}

// withOwnSource returns an Operator for a recalled table whose files are not in the config's source.
func (o *Operator) withOwnSource(table string) (*Operator, error) {
	s := o.recalled[table]
	if rule, _ := o.Config.Table(table); s.Source == "" || len(rule.Files) > 0 {
		return nil, nil
	}
	cfg := *o.Config
	cfg.Source, cfg.Rules = s.Source, []config.Table{*s.Table}
	return New(&cfg, nil, o.Pipeline.Cloud)
}
