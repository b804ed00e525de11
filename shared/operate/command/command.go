// Package command runs work that needs the warehouse wherever that can be reached: in this process, or in
// a stack's upkeep function. A request travels only as the payload of a direct invocation, which AWS
// neither logs nor keeps.
package command

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/load"
	"github.com/penstock/penstock/shared/pipeline"
	"github.com/penstock/penstock/shared/pipeline/deployed"
	"github.com/penstock/penstock/shared/warehouse"
)

// lastPiece is the time that a function keeps for the last piece of work that it starts. Lambda gives it 15 minutes in all.
const lastPiece = 14 * time.Minute

// Command is a piece of work. Its request and report must survive JSON, and it must be safe to repeat.
type Command[Request, Report any] struct {
	Name string
	Do   func(context.Context, Site, Request) (Report, error)
}

// Site is where a command runs.
type Site struct {
	*pipeline.Pipeline
	// Deployed says that this is a function of the stack.
	Deployed bool
	// Until, unless zero, is when long work should stop with Unfinished.
	Until time.Time
	// Progress may be nil.
	Progress func(load.Progress)
}

// Overdue says whether the turn is over.
func (s Site) Overdue() bool { return !s.Until.IsZero() && time.Now().After(s.Until) }

// Unfinished ends a turn. The command is then given the same request again, and goes on where it stopped.
type Unfinished struct {
	// Progress says in words how far it has come.
	Progress string
}

func (u *Unfinished) Error() string { return "unfinished: " + u.Progress }

// Reply is what one turn in a function gives.
type Reply struct {
	Report     json.RawMessage `json:"report,omitempty"`
	Unfinished string          `json:"unfinished,omitempty"`
	// Error is not the function's own, which would be logged and set off an alarm.
	Error         string `json:"error,omitempty"`
	Misconfigured bool   `json:"misconfigured,omitempty"`
}

// Served is a command as a function sees it.
type Served interface {
	JobName() string
	Serve(ctx context.Context, p *pipeline.Pipeline, request json.RawMessage) Reply
}

func (c Command[Request, Report]) JobName() string { return c.Name }

// Serve takes one turn.
func (c Command[Request, Report]) Serve(ctx context.Context, p *pipeline.Pipeline, payload json.RawMessage) Reply {
	var request Request
	if err := json.Unmarshal(payload, &request); err != nil {
		return Reply{Error: "the request can't be read: use the same version of Penstock as is deployed"}
	}
	site := Site{Pipeline: p, Deployed: true}
	if deadline, ok := ctx.Deadline(); ok {
		site.Until = deadline.Add(-lastPiece)
	}
	report, err := c.Do(ctx, site, request)
	if unfinished, ok := errors.AsType[*Unfinished](err); ok {
		return Reply{Unfinished: unfinished.Progress}
	}
	var reply Reply
	if err == nil {
		reply.Report, err = json.Marshal(report)
	}
	if err != nil {
		reply.Error, reply.Misconfigured = config.Redact(warehouse.Explain(err).Error()), errors.As(err, new(*warehouse.ConfigError))
	}
	return reply
}

// Place is a site in this process or, if Invoke is set, a stack.
type Place struct {
	Site   Site
	Invoke func(context.Context, deployed.Job, *Reply) error
	// Notify is told how far a stack has come after each turn.
	Notify func(progress string)
}

// Run does a command to its end.
func (c Command[Request, Report]) Run(ctx context.Context, at Place, request Request) (report Report, _ error) {
	if at.Invoke == nil {
		report, err := c.Do(ctx, at.Site, request)
		return report, warehouse.Explain(err)
	}
	payload, err := json.Marshal(request)
	if err != nil {
		return report, err
	}
	for {
		var reply Reply
		switch err := at.Invoke(ctx, deployed.Job{Name: c.Name, Request: payload}, &reply); {
		case err != nil:
			return report, err
		case reply.Misconfigured:
			return report, warehouse.Misconfigured("%s", reply.Error)
		case reply.Error != "":
			return report, errors.New(reply.Error)
		case reply.Unfinished != "":
			at.Notify(reply.Unfinished)
			continue
		}
		if err := json.Unmarshal(reply.Report, &report); err != nil {
			return report, fmt.Errorf("the stack's report can't be read: use the same version of Penstock as is deployed: %w", err)
		}
		return report, nil
	}
}

// Table gives the settings of a table that a request names.
func (s Site) Table(name string) (config.Table, error) {
	table, known := s.Config.Table(name)
	if !known {
		return table, warehouse.Misconfigured("the config has no table %s", name)
	}
	return table, nil
}
