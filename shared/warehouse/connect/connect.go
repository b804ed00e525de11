// Package connect makes a warehouse from its settings.
package connect

import (
	"context"
	"net/url"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/state/store"
	"github.com/penstock/penstock/shared/sys/cloud"
	"github.com/penstock/penstock/shared/warehouse"
	"github.com/penstock/penstock/shared/warehouse/postgres"
	"github.com/penstock/penstock/shared/warehouse/redshift"
	"github.com/penstock/penstock/shared/warehouse/session"
)

// Options is what a warehouse needs besides its settings.
type Options struct {
	Cloud *cloud.Clients
	// State is where Redshift's rows are staged, and its failed logins counted.
	State store.Store
	// Label names the session, for EndSession. No other may have the same.
	Label string
	// Trace, unless nil, is given each statement before it runs.
	Trace func(sql string)
}

// Open returns a warehouse that connects when it is first used.
func Open(_ context.Context, settings config.Warehouse, options Options) (*warehouse.Warehouse, error) {
	address, err := url.Parse(settings.URL)
	if err != nil { // its text would show the password
		return nil, warehouse.Misconfigured("the warehouse URL can't be read: write it as postgres://user@host:5432/database, with any @, /, # or %% in a password percent-encoded")
	}
	endpoint := session.Endpoint{URL: address, CA: settings.CA, Label: options.Label}
	if settings.Secret != "" {
		endpoint.Login = func(ctx context.Context) (session.Login, error) {
			secret, err := options.Cloud.Secret(ctx, settings.Secret)
			return session.LoginFromSecret(secret), err
		}
	}
	w := &warehouse.Warehouse{BusyQuery: settings.Busy, Label: options.Label, Session: &session.Session{Trace: options.Trace}}
	switch address.Scheme {
	case "postgres", "postgresql":
		w.Driver, w.Session.Dial, w.Session.Pipelined = postgres.Driver{}, endpoint.Dial, true
	case "redshift":
		w.Driver = redshift.Driver{State: options.State, CopyRole: settings.CopyRole, Label: options.Label, Collations: redshift.Collations{}}
		w.Session.Dial, w.Session.TimesOut = redshift.Dial(endpoint, options.Cloud, options.State), true
	default:
		return nil, warehouse.Misconfigured("the warehouse URL must begin with postgres:// or redshift://")
	}
	return w, nil
}

// Offline returns a warehouse that can't be connected to, for a plan that assumes new tables.
func Offline(dialect string) (*warehouse.Warehouse, error) {
	w := &warehouse.Warehouse{}
	switch dialect {
	case "postgres", "postgresql":
		w.Driver = postgres.Driver{}
	case "redshift":
		w.Driver = redshift.Driver{CopyRole: "arn:aws:iam::ACCOUNT:role/COPY-ROLE"}
	default:
		return nil, warehouse.Misconfigured("the dialect must be postgres or redshift, not %q", dialect)
	}
	return w, nil
}
