"""The deep autoencoder (Costa-jussà et al. 2014, section 3.1). Only `encoding` can be imported without torch."""
