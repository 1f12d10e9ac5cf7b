package main

import (
	"context"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/status"
)

// ArtifactError is a failure that the server explained. Branch on Reason, never on the message.
type ArtifactError struct {
	Reason string
	// Metadata has "hint", "run_id", and whatever the reason adds.
	Metadata map[string]string
	cause    error
}

func (e *ArtifactError) Error() string { return e.Reason + ": " + status.Convert(e.cause).Message() }
func (e *ArtifactError) Unwrap() error { return e.cause }

// typedErrors is an interceptor that turns a status with an ErrorInfo into an *ArtifactError.
func typedErrors(
	ctx context.Context, method string, request, reply any,
	conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption,
) error {
	err := invoke(ctx, method, request, reply, conn, options...)
	for _, detail := range status.Convert(err).Details() {
		if info, ok := detail.(*errdetails.ErrorInfo); ok {
			return &ArtifactError{Reason: info.GetReason(), Metadata: info.GetMetadata(), cause: err}
		}
	}
	return err
}
