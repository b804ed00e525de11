package load

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/state/pending"
	"github.com/penstock/penstock/shared/warehouse"
)

// Plan returns, as SQL and comments, what Load would run on the tables that inspect describes, if
// the warehouse refused no record. It reads the files and the ledger, and changes nothing.
func (l *Loader) Plan(ctx context.Context, inspect Inspect, table config.Table, inputs []pending.Input) (string, error) {
	if table.Mode == config.Snapshot {
		return l.planSets(ctx, inspect, table, inputs)
	}
	return l.planBatch(ctx, inspect, table, inputs, nil)
}

func (l *Loader) planBatch(ctx context.Context, inspect Inspect, table config.Table, inputs []pending.Input, set *setRequest) (string, error) {
	a := newAttempt(l, table).of(set)
	defer a.close()
	sum, err := a.stage(ctx, inspect, inputs)
	if err != nil {
		return "", warehouse.Explain(err)
	}
	var script script
	script.describe(a.view.Feed.Name, sum)
	for _, target := range a.staged.batch.Targets[1:] {
		script.comment("It writes %s.", target.Found.Name)
	}
	for _, note := range slices.Concat(a.staged.alerts, a.batch.Warnings) {
		script.comment("Note: %s.", note)
	}
	if len(sum.entries) == 0 {
		return script.String(), nil
	}
	statements, late, err := l.Warehouse.Preview(ctx, a.view, a.staged.batch.Jobs(&a.disk), a.batch.ID, sum.entries)
	script.comment("Under the lock, the columns and the ledger are read again. If they have changed, the batch is staged anew.")
	for _, sql := range statements {
		script.statement(sql)
	}
	script.describeLate(late)
	return script.String(), err
}

type script struct {
	strings.Builder
}

func (s *script) describe(table config.TableName, sum *summary) {
	files := map[journal.FileStatus]int{}
	for _, file := range sum.files {
		files[file.Status]++
		if file.Status == journal.Unreadable {
			s.comment("Left out: %s", file.Reason)
		}
		if file.Status == journal.SetAside {
			s.comment("Set aside: %s: %s", file.URL, file.Reason)
		}
	}
	s.comment("%s: %d files to load, %d loaded already; %d records, of which %d are filtered and %d rejected.",
		table, files[journal.Loaded], files[journal.Repeat], sum.counts.Read, sum.counts.Filtered, sum.counts.Rejected)
}

func (s *script) describeLate(statements []string) {
	if len(statements) > 0 {
		s.comment("If a record proves older than its row, these follow the writes, to fill the fields that no newer record has set:")
	}
	for _, sql := range statements {
		for line := range strings.SplitSeq(sql+";", "\n") {
			s.comment("  %s", line)
		}
	}
}

// comment keeps a name from ending the comment, or reaching a terminal as anything but text.
func (s *script) comment(format string, arguments ...any) {
	text := strings.Map(func(r rune) rune {
		if r < ' ' || r >= 0x7f && r < 0xa0 {
			return '?'
		}
		return r
	}, fmt.Sprintf(format, arguments...))
	s.WriteString("-- " + text + "\n")
}

func (s *script) statement(sql string) {
	sql = strings.TrimRight(sql, "; \t\r\n")
	if strings.Contains(sql[strings.LastIndex(sql, "\n")+1:], "--") {
		sql += "\n"
	}
	s.WriteString(sql + ";\n")
}
