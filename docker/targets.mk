.PHONY: package image

package:
	@scripts/need build package
	@$(call build,build-package,-C cmake/package/release.cmake,package)

image:
	@scripts/need image
	docker/image.sh $(BASE)
