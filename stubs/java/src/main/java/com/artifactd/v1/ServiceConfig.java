package com.artifactd.v1;

import com.google.gson.Gson;
import com.google.gson.reflect.TypeToken;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Map;

/** artifactd's retry policy, which has a channel retry the read-only RPCs. */
public final class ServiceConfig {
  private ServiceConfig() {}

  /** Returns the policy in the form that {@code ManagedChannelBuilder.defaultServiceConfig} takes. */
  public static Map<String, ?> load() {
    try (var stream = ServiceConfig.class.getResourceAsStream("/artifactd/v1/service_config.json")) {
      var json = new String(stream.readAllBytes(), StandardCharsets.UTF_8);
      return new Gson().fromJson(json, new TypeToken<Map<String, Object>>() {});
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }
}
