"""Describes Java and the other languages that Maven and Gradle build."""

from ralphkit.languages.language import Language

LANGUAGE = Language(
    source_endings=(".java", ".groovy", ".kt", ".scala"),
    manifests=("pom.xml", "build.gradle*"),
    test_files=("*Test.*", "*Tests.*"),
    compile_errors=(r"\.java:\d+(:\d+)?: (fatal )?error",),
    download_caches=(".m2",),
    toolchain_variables=("JAVA_HOME",),
    installer_settings=(".m2/settings.xml", ".gradle/gradle.properties", ".gradle/init.gradle"),
)
