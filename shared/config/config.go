// Package config reads penstock.yaml, and says which tables a file belongs to.
package config

import (
	"time"
)

// Config is a whole penstock.yaml.
type Config struct {
	Name      string
	Source    string // an s3:// prefix or an absolute folder; empty where the stack makes the bucket
	State     string // likewise; empty for the stack's state bucket or, locally, .penstock/state
	Warehouse Warehouse
	AWS       AWS
	Rules     []Table // as written, with `defaults` applied; a name may hold {table}

	resolved []byte
}

// Warehouse says where the tables are.
type Warehouse struct {
	URL      string
	Secret   string // name or ARN in Secrets Manager
	CA       string // path of a PEM bundle
	CopyRole string
	MaxLoads int
	Busy     string // loads wait while this query returns a row
	MaxWait  time.Duration
}

// AWS is what only a deployment needs.
type AWS struct {
	Alerts  string
	VPC     *VPC
	KMSKeys []string
	Retain  time.Duration
	Tags    map[string]string
	// PermissionsBoundary is the name or ARN of a managed policy.
	PermissionsBoundary string
	// Memory is the merge function's, in MB. Zero is the default.
	Memory int
	// Workers is the most that a backlog fans out to. Zero is the default.
	Workers int
}

func (a *AWS) setTag(name, value string) {
	if a.Tags == nil {
		a.Tags = map[string]string{}
	}
	a.Tags[name] = value
}

// VPC places the functions beside a private warehouse.
type VPC struct {
	ID             string
	Subnets        []string
	SecurityGroups []string
}
