package status

import (
	"cmp"
	"fmt"
	"time"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/state/pending"
)

const (
	// manualLoad is the kind of a failure of `penstock load`, which nothing retries.
	manualLoad pending.Kind = "load"
	// failuresBeforeAlarm is how many transient failures in a row need a person.
	failuresBeforeAlarm = 3
	// stalledAfter is how long files may wait with no drain before that is a fault.
	stalledAfter = 15 * time.Second
	alertLife    = 24 * time.Hour
)

// diagnose sets State to the most pressing condition, and adds a note on each.
func (t *Table) diagnose(state pending.State, settings config.Table, now time.Time) {
	name := Quote(t.Name)
	say := func(label string, person bool, format string, args ...any) {
		t.State, t.NeedsPerson = cmp.Or(t.State, label), t.NeedsPerson || person
		t.Notes = append(t.Notes, fmt.Sprintf(format, args...))
	}
	waiting, live := t.Waiting.Files > 0, state.Live(now)
	if t.Paused {
		say("paused", false, "Paused for %s; its files queue. To go on: penstock resume %s", Span(now.Sub(state.Paused)), name)
	}
	if f := t.Failure; f != nil {
		transient := f.Kind == pending.Transient || f.Kind == pending.Exhausted || f.Kind == pending.Crashed
		say("failing", !transient || f.Count >= failuresBeforeAlarm, "Failing for %s (attempt %d): %s", Span(now.Sub(f.Since)), f.Count, oneLine(f.Error))
		say("", false, "%s", remedy(f.Kind, name))
	}
	if inLine := t.Waiting.OldestInLine; !inLine.IsZero() && !live && !t.Paused && now.Sub(inLine) > stalledAfter {
		say("stalled", true, "Files wait, and nothing is loading them. Start `penstock run`; for a deployed stack, whose timer should do so within minutes: penstock resume %s", name)
	}
	if t.RejectedRecords+t.FilesSetAside > 0 {
		count := RecordsAndFiles(t.RejectedRecords, t.FilesSetAside)
		if t.MoreSetAside {
			count = "more than " + count
		}
		say("rejects", true, "Set aside: %s. To see why: penstock rejects %s", count, name)
		say("", false, "Once the table, config or file is fixed: penstock replay %s --rejects. To give them up: penstock rejects %[1]s --dismiss", name)
	}
	if t.Overdue {
		say("overdue", true, "Nothing has come within expect_every (%s). Check the producer; if its files are in the source: penstock replay %s --since 24h", Span(settings.ExpectEvery), name)
	}
	for _, batch := range t.Recent {
		for _, alert := range batch.Alerts {
			if age := now.Sub(batch.Finished); age < alertLife {
				say("", false, "Alert, %s ago: %s", Span(age), alert)
			}
		}
	}
	switch {
	case t.State != "":
	case waiting && live && state.Waiting == "":
		t.State = "loading"
	case waiting && live:
		t.State = fmt.Sprintf("waiting %s (%s)", Span(state.Due.Sub(now)), state.Waiting)
	case waiting:
		t.State = "waiting"
	case t.LastLoad.IsZero():
		t.State = "nothing yet"
	default:
		t.State = "ok"
	}
}

func remedy(kind pending.Kind, name string) string {
	switch kind {
	case manualLoad:
		return "Nothing is lost. Fix the cause, and run that `penstock load` again."
	case pending.Settings:
		return "Correct the config or the table, then deploy or restart `penstock run`. The files wait meanwhile."
	case pending.Audit:
		return fmt.Sprintf("See the audit's steps: penstock logs %s. To find the file: penstock status --waiting %s. To go on without it: penstock skip FILE", name, name)
	case pending.Exhausted, pending.Crashed:
		return "It is retried with fewer files, or a smaller slice of one. If that doesn't end it, look for a lock on the table or a slow warehouse."
	}
	return fmt.Sprintf("It is retried, and nothing is lost. To find the cause: penstock check. To retry at once: penstock resume %s. If the error names one file: penstock skip FILE", name)
}
