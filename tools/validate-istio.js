// Checks the Istio resource on standard input (JSON) against the schema of its CRD.
import { readFileSync } from "node:fs";

const resource = JSON.parse(readFileSync(0, "utf8"));
const models = await import(`@kubernetes-models/istio/${resource.apiVersion}/${resource.kind}`);
new models[resource.kind](resource).validate();
