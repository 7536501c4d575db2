firn_layer(plan USES expr)
