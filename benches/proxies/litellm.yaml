model_list:
  - model_name: claude-opus-5-5
    litellm_params:
      model: anthropic/claude-opus-5-5
      api_base: UPSTREAM
      api_key: none
litellm_settings:
  telemetry: false
general_settings:
  forward_client_headers_to_llm_api: true
  # It listens on loopback and has no real key. Newer versions do not start without this or a master key.
  dangerously_permit_weak_or_unset_master_key: true
