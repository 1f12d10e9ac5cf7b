// Package serviceconfig holds artifactd's retry policy.
package serviceconfig

import _ "embed"

// JSON has a connection retry the read-only RPCs. Pass it to grpc.WithDefaultServiceConfig.
//
//go:embed service_config.json
var JSON string
