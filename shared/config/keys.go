package config

import (
	"encoding/json"
	"errors"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// document is a config that is being read. Its tables are read last, as they depend on the rest.
type document struct {
	config           *Config
	dir              string
	defaults, tables *yaml.Node
}

func (d *document) keys() value {
	w, a := &d.config.Warehouse, &d.config.AWS
	var vpc VPC
	return section(
		key{"name", "Tells this pipeline from others in the same account.", scalar(d.setName, ofType("string"))},
		key{"source", "The s3:// prefix or folder where files land. Without it, the stack makes a bucket.", d.location(&d.config.Source)},
		key{"state", "The s3:// prefix or folder for pending work, rejects and batch records.", d.location(&d.config.State)},
		key{"warehouse", "Where the tables are. Without it, an embedded PostgreSQL.", section(
			key{"url", "A postgres:// or redshift:// URL.", text(&w.URL).then(func(_ string, n *yaml.Node) error {
				if err := w.Validate(); err != nil {
					return errorAt(n, "%v", err)
				}
				return nil
			})},
			key{"secret", "The name or ARN of the Secrets Manager secret that holds the password.", text(&w.Secret)},
			key{"ca", "The path of a PEM bundle that signs the server's certificate.", d.location(&w.CA)},
			key{"copy_role", "The ARN of the IAM role with which Redshift reads staged rows.", text(&w.CopyRole)},
			key{"max_loads", "How many tables may load at once.", number(1, func(n int) { w.MaxLoads = n })},
			key{"busy", "A query. Loads wait while it returns a row.", text(&w.Busy)},
			key{"max_wait", "The longest that a load waits for a busy warehouse.", duration(&w.MaxWait)},
		)},
		key{"aws", "What only a deployment needs.", section(
			key{"alerts", "The ARN of the SNS topic that gets alerts.", text(&a.Alerts)},
			key{"vpc", "Places the functions beside a private warehouse.", section(
				key{"id", "The VPC's id.", text(&vpc.ID)},
				key{"subnets", "The ids of the functions' subnets.", list(&vpc.Subnets)},
				key{"security_groups", "The ids of the functions' security groups.", list(&vpc.SecurityGroups)},
			).then(func(_ string, n *yaml.Node) error {
				if vpc.ID == "" || len(vpc.Subnets) == 0 {
					return errorAt(n, "`vpc` needs an `id` and `subnets`")
				}
				a.VPC = &vpc
				return nil
			})},
			key{"kms_keys", "The ARNs of the KMS keys that encrypt the source's files or the secrets.", list(&a.KMSKeys)},
			key{"tags", "Tags for every resource of the stack.", entries(func(name string) value {
				return scalar(func(s string) error { a.setTag(name, s); return nil }, ofType("string", "number", "boolean"))
			})},
			key{"permissions_boundary", "The name or ARN of the policy that bounds every role of the stack.", text(&a.PermissionsBoundary)},
			key{"memory", "The merge function's memory in MB, up to 10240. Each 1769 bring a core.", number(1024, func(n int) { a.Memory = n })},
			key{"workers", "The most functions that stage one table's backlog for Redshift, up to 40. With 1, none fans out.", number(1, func(n int) { a.Workers = n })},
			key{"retain", "How long batch records and step logs are kept.", duration(&a.Retain).then(func(_ string, n *yaml.Node) error {
				if a.Retain == 0 {
					return errorAt(n, "`retain` can't be zero: give a time such as 30d")
				}
				return nil
			})},
		)},
		key{"defaults", "Settings for every table that doesn't have its own.", later(&d.defaults, func() object {
			return section(sharedKeys(new(Table))...).schema()
		})},
		key{"tables", "Each table by name. A name with a {capture} is a rule for many.", later(&d.tables, func() object {
			return entries(func(string) value { return tableKeys(new(Table)) }).schema()
		})},
	)
}

// later stores a value's node, to be read once the other keys are known.
func later(node **yaml.Node, schema func() object) value {
	return value{schema: schema, read: func(_ string, n *yaml.Node) error { *node = n; return nil }}
}

func (d *document) setName(name string) error {
	if !regexp.MustCompile(`^[A-Za-z][A-Za-z0-9-]{0,31}$`).MatchString(name) {
		return errors.New("goes into the names of AWS resources: use up to 32 letters, digits and hyphens, starting with a letter")
	}
	d.config.Name = name
	return nil
}

// location is an s3:// URL, or a path that is made absolute.
func (d *document) location(field *string) value {
	return text(field).then(func(name string, n *yaml.Node) error {
		scheme, rest, isURL := strings.Cut(*field, "://")
		switch {
		case isURL && (scheme != "s3" || rest == "" || rest[0] == '/'):
			return errorAt(n, "`%s` is a path or s3://bucket/prefix, not %q", name, *field)
		case isURL || *field == "" || filepath.IsAbs(*field):
			return nil
		}
		path, err := filepath.Abs(filepath.Join(d.dir, *field))
		*field = path
		setLiteral(n, path)
		return err
	})
}

// Validate checks the URL's form. Its error never quotes the URL, which may hold a password.
func (w Warehouse) Validate() error {
	if w.URL == "" {
		return nil
	}
	scheme, rest, _ := strings.Cut(w.URL, "://")
	if scheme != "postgres" && scheme != "postgresql" && scheme != "redshift" {
		return errors.New("the warehouse's URL must look like postgres://user@host:5432/database or redshift://user@host/database")
	}
	u, err := url.Parse(w.URL)
	if err != nil || strings.Contains(u.Path+u.Fragment, "@") || u.User == nil && u.Path == "" && strings.Contains(rest, "@") {
		return errors.New("the warehouse's URL can't be read: check its host and port, and in a password write / ? # % and a space as %2F %3F %23 %25 and %20")
	}
	return nil
}

// JSONSchema describes penstock.yaml to editors.
func JSONSchema() ([]byte, error) {
	schema := (&document{config: Default()}).keys().schema()
	schema["$schema"] = "http://json-schema.org/draft-07/schema#"
	schema["title"] = FileName
	encoded, err := json.MarshalIndent(schema, "", "  ")
	return append(encoded, '\n'), err
}
