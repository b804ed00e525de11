# The image for `penstock run`. `make image` builds it, from the files that it puts in dist/image.
FROM scratch
COPY --chown=65532:65532 writable/ /
COPY ca-certificates.crt /etc/ssl/certs/
COPY LICENSE /
COPY penstock /usr/local/bin/
USER 65532:65532
ENV PATH=/usr/local/bin HOME=/penstock
WORKDIR /penstock
ENTRYPOINT ["/usr/local/bin/penstock"]
CMD ["run"]
