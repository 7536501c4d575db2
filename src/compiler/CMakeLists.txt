firn_layer(compiler USES sql catalog plan)
