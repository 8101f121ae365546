// Captures do not read these, so they stand apart from the protocol's other messages.

DescribeConfigsRequest 32 0-3
 resources []{}
  resourceType int8
  resourceName string
  configurationKeys []string ?
 includeSynonyms bool 1+
 includeDocumentation bool 3+

DescribeConfigsResponse 32 0-3
 throttleTimeMs int32
 results []{}
  errorCode int16
  errorMessage string ?
  resourceType int8
  resourceName string
  configs []{}
   name string
   value string ?
   readOnly bool
   isDefault bool 0
   configSource int8 1+
   isSensitive bool
   synonyms []{} 1+
    name string
    value string ?
    source int8
   configType int8 3+
   documentation string 3+ ?
