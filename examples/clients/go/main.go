// Usage: go run . SERVER INCIDENT_SLUG EXPORT_DIR
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"time"

	pb "example.com/artifactd/stubs/go/artifactd/v1"
	"example.com/artifactd/stubs/go/serviceconfig"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
)

func main() {
	if len(os.Args) != 4 {
		log.Fatal("usage: go run . SERVER INCIDENT_SLUG EXPORT_DIR")
	}
	if err := run(os.Args[1], os.Args[2], os.Args[3]); err != nil {
		log.Fatal(err)
	}
}

func run(server, slug, folder string) error {
	conn, err := grpc.NewClient(server,
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultServiceConfig(serviceconfig.JSON),
		grpc.WithUnaryInterceptor(typedErrors),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(128<<20)))
	if err != nil {
		return err
	}
	defer conn.Close()
	client := pb.NewArtifactServiceClient(conn)
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()

	read, err := client.ReadArtifact(ctx, &pb.ReadArtifactRequest{Pack: pb.Pack_PACK_INCIDENT, Slug: slug})
	if err != nil {
		return err
	}
	switch pack := read.GetArtifact().GetPack().(type) {
	case *pb.Artifact_IncidentPack:
		fmt.Println("incident:", pack.IncidentPack.GetTitle())
	case *pb.Artifact_RepoPack:
		fmt.Println("repo:", pack.RepoPack.GetBrief().GetRepoThesis())
	case *pb.Artifact_ChangePack:
		fmt.Println("change:", pack.ChangePack.GetBrief().GetChangeSummary())
	}

	outline, err := client.InspectArtifact(ctx, &pb.InspectArtifactRequest{
		Source: &pb.InspectArtifactRequest_Stored{Stored: &pb.ArtifactRef{Pack: pb.Pack_PACK_INCIDENT, Slug: slug}},
	})
	if err != nil {
		return err
	}
	if failure := outline.GetError(); failure != nil {
		return fmt.Errorf("%s: %s", failure.GetCode(), failure.GetMessage())
	}
	fmt.Println("findings:", outline.GetSections().GetTotals()["items"])

	export, err := client.ExportToPath(ctx, &pb.ExportToPathRequest{
		Pack: pb.Pack_PACK_INCIDENT, Slug: slug, TargetPath: folder + "/go.md", AllowedRoots: []string{folder},
	})
	if err == nil {
		fmt.Println("exported:", export.GetBytesWritten(), "bytes")
		return nil
	}
	var failure *ArtifactError
	if errors.As(err, &failure) && failure.Reason == "TARGET_EXISTS" {
		fmt.Printf("%s: same_content=%s\n", failure.Reason, failure.Metadata["same_content"])
		return nil
	}
	return err
}
